#include "os/socket.h"

#include <errno.h>
#include <winsock2.h>

intptr_t cn_listen_on_loopback(unsigned *port, int backlog)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons((uint16_t)*port)};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    int size = sizeof address;
    u_long on = 1;
    errno = EIO;
    if (WSAStartup(MAKEWORD(2, 2), &(WSADATA){0}) != 0)
        return -1;
    const SOCKET listener = WSASocketW(AF_INET, SOCK_STREAM, 0, NULL, 0,
                                       WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
    if (listener == INVALID_SOCKET)
        return -1;
    /* Otherwise another program could take the port over. */
    if (setsockopt(listener, SOL_SOCKET, SO_EXCLUSIVEADDRUSE, (const char *)&on, sizeof on) != 0 ||
        ioctlsocket(listener, FIONBIO, &on) != 0 ||
        bind(listener, (struct sockaddr *)&address, size) != 0 || listen(listener, backlog) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &size) != 0) {
        /* The C library has no words for EADDRINUSE. */
        errno = WSAGetLastError() == WSAEADDRINUSE ? EBUSY : EACCES;
        closesocket(listener);
        return -1;
    }
    *port = ntohs(address.sin_port);
    return (intptr_t)listener;
}
