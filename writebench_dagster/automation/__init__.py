"""Jobs, sensors and the nightly schedule."""
