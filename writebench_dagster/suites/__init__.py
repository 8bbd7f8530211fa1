"""The benchmarks. Each is a module here with a data folder of the same name; docs/benchmarks.md adds one."""
