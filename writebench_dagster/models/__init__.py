"""Writers and judges. Each kind knows how it gets its work done, so nothing else asks for its provider."""
