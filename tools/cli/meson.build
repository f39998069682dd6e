cli_sources = files('completion.c', 'follow.c', 'help.c', 'inspect.c', 'inspect_link.c',
  'inspect_timeline.c', 'links.c', 'main.c', 'manual.c', 'options.c', 'output.c', 'point.c',
  'promote.c', 'replaying.c', 'restore.c', 'run.c', 'sequences.c', 'signals.c', 'status.c',
  'suggest.c', 'table.c', 'values.c')
