"""The command line. It parses arguments and prints; every answer comes from the library.

- main: the program and its exit statuses
- commands/: the commands
- arguments, table_options: what they share
- progress, interrupts: the bar, and Ctrl-C
"""
