support += files('env.c', 'unit.c')
support += files('memory_sink.c', 'memory_store.c')
support += files('bucket.c', 'emulator.c', 'http_answer.c', 'http_server.c')
support += files('databases.c')
support += files('chain_rig.c', 'sealer.c')
support += files('faulty_target.c', 'follower.c', 'oracle.c', 'seeds.c', 'world.c')
support += files('story.c', 'story_checks.c', 'story_events.c',
  'story_ticks.c')
