/*
 * The device as the fuzzer meets it: without its thread, on a clock of the test's, and with pairs of local sockets for
 * connections, so that nothing is ever dialled. Memory that a peer may not touch is protected by the processor.
 */
#ifndef SOFT_FUZZ_STAGE_H
#define SOFT_FUZZ_STAGE_H

#include "../test/fixture.h"
#include "transport.h"

enum role { SHARED, LOCAL, READ_ONLY, NO_RIGHTS, FOREIGN, ROLES };

enum { REGION_BYTES = 3 * FRAGMENT_MAX };

struct stage {
    struct party party;
    struct ibv_mr keys[ROLES]; /* those of a closed region stay */
    struct gid gid;            /* of the peer that the fuzzer plays */
    const struct peer *peer;   /* the device's record of it */
    int socket;                /* the fuzzer's end of its connection, or -1 */
    bool dialled;              /* the device has made that connection, and it is not answered yet */
};

extern struct stage stage;

void stage_begin(struct options options);
/* Checks that all work ends once, and that another peer was not disturbed. */
void stage_end(void);

void stage_connect(void);
void stage_hang_up(void);
void stage_poll(void);
void stage_drain(void); /* takes what the device has written */
void stage_pass(int64_t time);
void stage_post(struct operation operation);
void stage_toggle(enum role role); /* closes the region, or opens it again */
void stage_replace_queue_pair(void);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

#endif
