# Each module declares itself in its own folder. docs/architecture.md says what each is for and what it may include.
triga_add_folders()
