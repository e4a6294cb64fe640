/* The adapters, each with its own GID, listener, objects and limits. One that has started runs until the exit. */
#include "transport.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

struct tables {
    void *regions[MAX_REGIONS], *queue_pairs[MAX_NUMBERS], *handles[MAX_NUMBERS];
    uint8_t key_generations[MAX_REGIONS];
};

int adapter_start(uint32_t host)
{
    uint8_t incarnation[8];
    uint16_t port;
    struct tables *tables = calloc(1, sizeof *tables);
    int error = !tables || getentropy(incarnation, sizeof incarnation) != 0
                    ? errno
                    : connections_listen(device.started, host, &port);
    if (error) {
        free(tables);
        return error;
    }
    bool raised = device.limits_raised;
    struct adapter *adapter = &device.adapters[device.started];
    *adapter = (struct adapter){
        .gid = gid_make(host, port, incarnation),
        .regions = {.slots = tables->regions, .size = MAX_REGIONS},
        .queue_pairs = {.slots = tables->queue_pairs, .size = raised ? MAX_NUMBERS : MAX_QUEUE_PAIRS},
        .handles = {.slots = tables->handles, .size = MAX_NUMBERS},
        .key_generations = tables->key_generations,
        .domains.limit = raised ? MAX_NUMBERS : MAX_DOMAINS,
        .completion_queues.limit = raised ? 2 * MAX_NUMBERS : MAX_COMPLETION_QUEUES,
        .peers.limit = PEERS_MAX,
        .verbs = {.node_type = IBV_NODE_UNSPECIFIED, .transport_type = IBV_TRANSPORT_UNSPECIFIED},
    };
    snprintf(adapter->verbs.name, sizeof adapter->verbs.name, "soft_%d", device.started++);
    return 0;
}

struct adapter *adapter_with(const void *gid)
{
    for (int i = 0; i < device.started; i++) {
        if (memcmp(gid, &device.adapters[i].gid, sizeof(struct gid)) == 0) {
            return &device.adapters[i];
        }
    }
    return NULL;
}
