/* store/watch.h: inotify on the folders of a local store that hold the catalog and manifests.
 * It only hastens a tick: a lost event costs one interval. */
#pragma once

/* A descriptor for store_drain_watch, or -1 if the system has none to give. */
int watch_open(const char *root);
