#include "wire.h"

#include <string.h>

const uint8_t wire_greeting[GREETING_SIZE] = {'o', 'f', 'i', '4', 'j', WIRE_VERSION};

bool wire_greeting_valid(const uint8_t *greeting)
{
    return memcmp(greeting, wire_greeting, GREETING_OFFER) == 0 && greeting[GREETING_OFFER] <= 1 &&
           greeting[GREETING_OFFER + 1] == 0;
}

bool wire_header_valid(const struct header *header)
{
    if (header->version != WIRE_VERSION) {
        return false;
    }
    switch (header->type) {
    case HELLO:
        return header->length >= HELLO_MIN && header->length <= HELLO_MAX;
    case ACK:
    case VOID:
        return header->length == 0;
    case SEND:
        return header->length <= MESSAGE_MAX;
    case WRITE:
        return header->length <= FRAGMENT_MAX && (!(header->flags & FLAG_DATA) || header->total <= RDMA_MAX);
    case READ:
        return header->length == 0 && header->total <= FRAGMENT_MAX;
    case NAK:
        return header->length == 0 && header->status != STATUS_OK;
    case READ_DATA:
        return header->length <= FRAGMENT_MAX;
    default:
        return false;
    }
}

struct gid gid_make(uint32_t host, uint16_t port, const uint8_t incarnation[8])
{
    struct gid gid = {
        .prefix = {0xfe, 0x80},
        .host = {host >> 24, host >> 16, host >> 8, host},
        .port = {port >> 8, port},
    };
    memcpy(gid.incarnation, incarnation, sizeof gid.incarnation);
    return gid;
}

uint32_t gid_host(const struct gid *gid)
{
    return (uint32_t)gid->host[0] << 24 | gid->host[1] << 16 | gid->host[2] << 8 | gid->host[3];
}

uint16_t gid_port(const struct gid *gid)
{
    return gid->port[0] << 8 | gid->port[1];
}

bool gid_valid(const struct gid *gid)
{
    return gid->prefix[0] == 0xfe && gid->prefix[1] == 0x80 && gid_host(gid) != 0 && gid_port(gid) != 0;
}

bool gid_loopback(const struct gid *gid)
{
    return gid->host[0] == 127;
}

int gid_compare(const struct gid *a, const struct gid *b)
{
    return memcmp(a, b, sizeof *a);
}
