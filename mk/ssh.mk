# The SSH connector's tests use these as an account's shell.
TEST_PACKAGES += zsh tcsh fish
