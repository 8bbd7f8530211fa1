load_from:
  - python_module:
      module_name: writebench_dagster.definitions
      location_name: writebench
