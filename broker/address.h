/* broker/address.h: opens the socket that --listen names. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* address is PORT (on loopback), :PORT (every IPv4 interface), HOST:PORT or [IPV6]:PORT. Port 0
 * picks a free one. Returns the listening socket and appends its URL, or fails with -1. */
int address_listen(const char *address, Buffer *url, Error *err);
