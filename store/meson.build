sources += files('address.c', 'connections.c', 'directory.c', 'escape.c', 'fetcher.c', 'listing.c',
  'location.c', 'open.c',
  'retry.c', 'store.c', 'transfer.c', 'url.c', 'watch.c', 'xml.c')
sources += files('http/client.c', 'http/http_store.c', 'http/object.c', 'http/reply.c')
sources += files('auth/bearer.c', 'auth/cache.c')
sources += files('azure/account.c', 'azure/blob.c', 'azure/identity.c', 'azure/vault.c')
sources += files('google/credentials.c', 'google/gcs.c', 'google/kms.c')
sources += files('aws/credentials.c', 'aws/endpoint.c', 'aws/keys.c', 'aws/metadata.c',
  'aws/process.c', 'aws/profile.c', 'aws/role.c', 'aws/service.c', 'aws/sigv4.c')
sources += files('s3/bucket.c', 's3/fault.c', 's3/s3.c')
libraries += [dependency('libcurl', version: '>=7.70'), dependency('expat')]

# Only libs3's header is needed: the library is loaded when it is chosen.
if cc.has_header('libs3.h', required: get_option('libs3'))
  sources += files('s3/libs3.c', 's3/libs3_library.c')
  add_project_arguments('-DHAVE_LIBS3', language: 'c')
  libraries += cc.find_library('dl', required: false)
endif
