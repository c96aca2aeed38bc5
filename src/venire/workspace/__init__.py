"""The folder beside a spec that keeps everything made, paid for or rated."""
