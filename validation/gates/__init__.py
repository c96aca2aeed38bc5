"""Gates: pure functions of a study, shared by `validate`, `release` and `verify`."""
