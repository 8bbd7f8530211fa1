"""Files for fine-tuners: requests and preferences out, and generations in."""
