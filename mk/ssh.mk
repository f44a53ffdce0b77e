# The SSH connector's tests use these shells as an account's, and tmux for jobs that logins share.
TEST_PACKAGES += zsh tcsh fish tmux
