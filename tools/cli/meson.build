cli_sources = files('main.c', 'run.c', 'signals.c',
  'options/flags.c', 'options/options.c', 'options/point.c', 'options/suggest.c',
  'options/values.c', 'options/variables.c',
  'output/format.c', 'output/grid.c', 'output/output.c',
  'commands/audit.c', 'commands/check.c', 'commands/commands.c', 'commands/follow.c',
  'commands/promote.c', 'commands/replaying.c', 'commands/restore.c', 'commands/status.c',
  'commands/verify.c',
  'commands/changes/changes.c', 'commands/changes/suggestion.c',
  'commands/help/completion.c', 'commands/help/help.c', 'commands/help/manual.c',
  'commands/inspect/detail.c', 'commands/inspect/inspect.c', 'commands/inspect/timeline.c')
cli_sources += files('commands/list.c', 'commands/changes/lines.c', 'commands/changes/summary.c',
  'commands/rows/diff.c', 'commands/rows/export.c', 'commands/rows/querying.c',
  'commands/rows/undo.c', 'commands/verify_drill.c')
