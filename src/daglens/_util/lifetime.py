"""What the process is for. It is apart from the kernels, so that setting it loads no library."""

is_one_question = False  # as for a command: then that question alone must repay any loading
