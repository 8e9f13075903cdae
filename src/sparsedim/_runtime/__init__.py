"""What every public function shares: argument checks, chunks and threads, progress."""
