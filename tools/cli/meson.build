cli_sources = files('audit.c', 'changes.c', 'check.c', 'completion.c', 'follow.c', 'help.c',
  'image.c', 'inspect.c', 'inspect_link.c', 'inspect_timeline.c', 'links.c', 'main.c', 'manual.c',
  'options.c', 'output.c', 'point.c', 'promote.c', 'replaying.c', 'restore.c', 'run.c', 'search.c',
  'sequences.c', 'signals.c', 'status.c', 'suggest.c', 'table.c', 'undo.c', 'values.c', 'verify.c')
