cli_sources = files('commands/audit.c', 'commands/changes/changes.c', 'commands/changes/image.c',
  'commands/changes/search.c', 'commands/changes/undo.c', 'commands/check.c', 'commands/follow.c',
  'commands/help/completion.c', 'commands/help/help.c', 'commands/help/manual.c',
  'commands/inspect/detail.c', 'commands/inspect/inspect.c', 'commands/inspect/timeline.c',
  'commands/promote.c', 'commands/replaying.c', 'commands/restore.c', 'commands/status.c',
  'commands/verify.c', 'main.c', 'options/flags.c', 'options/options.c', 'options/point.c',
  'options/suggest.c', 'options/values.c', 'output/format.c', 'output/output.c', 'run.c',
  'sequences.c', 'signals.c')
