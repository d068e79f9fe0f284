/* A socket for a server that only this computer can reach. */
#ifndef CN_OS_SOCKET_H
#define CN_OS_SOCKET_H

#include <stdint.h>

/* It listens on 127.0.0.1 and never blocks. Port 0 becomes one that is free. Gives -1, with an
 * errno, if it fails. */
intptr_t cn_listen_on_loopback(unsigned *port, int backlog);

#endif
