"""The wire formats: how each API spells a request, a reply and a stream."""
