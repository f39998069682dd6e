sources += files('canon.c', 'counted.c', 'derive.c', 'fingerprint.c', 'keyring.c', 'primitives.c',
  'seal.c', 'services.c', 'signature.c')
libraries += dependency('libargon2')
