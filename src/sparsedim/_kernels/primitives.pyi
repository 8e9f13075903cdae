SUPPORTED_ISAS: tuple[str, ...]
ISA: str
