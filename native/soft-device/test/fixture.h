/* What the device's tests share: checks, a runner, and a party that uses the verbs as libfabric does. */
#ifndef SOFT_TEST_FIXTURE_H
#define SOFT_TEST_FIXTURE_H

#include "ofi4j_soft.h"
#include "wire.h"

#include <errno.h>
#include <infiniband/efadv.h>
#include <infiniband/verbs.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check_equal(!!(condition), 1, #condition, __FILE__, __LINE__)
#define EQUAL(actual, expected) check_equal((actual), (expected), #actual, __FILE__, __LINE__)
#define RUN(test) run_test(#test, test)
#define ABORTS(misuse, complaint) run_misuse(#misuse, misuse, complaint)

enum { QKEY = 0x1234567, DEPTH = 512, MIB = 1 << 20, PATIENCE_MS = 20000 };

void check_equal(int64_t actual, int64_t expected, const char *what, const char *file, int line);

/* Runs a test in a process of its own, which therefore has a fresh device. Returns 1 if it failed. */
int run_test(const char *name, void (*test)(void));

/* The same for one that must abort, with these words on standard error. */
int run_misuse(const char *name, void (*misuse)(void), const char *complaint);

int64_t milliseconds(void);

struct options {
    bool reorder, unsolicited;
    bool rings; /* the variable SOFT_TEST_RINGS turns it on for every party */
    uint8_t rnr_retry;
    uint32_t entries; /* of the completion queue; 0 gives room for all */
};

struct party {
    struct ibv_pd *pd;
    struct ibv_comp_channel *channel;
    struct ibv_cq_ex *cq;
    struct ibv_qp *qp;
    struct ibv_ah *ah; /* with `destination` and `qkey`, where its work goes */
    uint32_t destination, qkey;
    /* Null unless it takes the direct data path: see ring_driver.h. */
    struct queue_driver *queue_driver;
    struct work_driver *work_driver;
};

struct operation {
    enum frame_type type;
    uint64_t id;
    struct ibv_sge local;
    uint32_t key, data; /* no data is sent if it is 0 */
    uint64_t address;
};

struct completion {
    uint64_t id;
    enum ibv_wc_opcode opcode;
    uint32_t status, length, data, source_handle, source_qp;
    bool unsolicited;
    union ibv_gid source;
};

struct ibv_context *context(void);
struct party party_open(struct options options);
/* Gives it a new queue pair, in place of one that was destroyed. */
void party_add_queue_pair(struct party *party, struct options options);
void party_destroy_queue_pair(struct party *party);
struct gid own_gid(void);
void aim(struct party *party, struct gid gid, uint32_t queue_pair);
/* Two parties of this device, aimed at each other. */
void pair_open(struct party *a, struct party *b, struct options options);

/* Every right that the device has. A seed of 0 gives zeros, and any other a pattern. */
struct ibv_mr *region_open(const struct party *party, size_t length, unsigned seed);
/* Unmaps the bytes too, so that a later access by the device cannot go unnoticed. */
void region_close(struct ibv_mr *region);
void fill(void *bytes, size_t length, unsigned seed);
struct ibv_sge whole(const struct ibv_mr *region);
struct ibv_sge part(const struct ibv_mr *region, size_t offset, size_t length);

int try_post(const struct party *party, struct operation operation);
void post(const struct party *party, struct operation operation);
void post_send(const struct party *party, uint64_t id, struct ibv_sge local);
void post_rma(const struct party *party, enum frame_type type, const struct ibv_mr *local, const struct ibv_mr *remote);
void post_receive(const struct party *party, uint64_t id, struct ibv_sge local);

bool try_poll(const struct party *party, struct completion *completion);
void arm(const struct party *party);
/* Sleeps on the channel until there is a completion. */
struct completion next(const struct party *party);
bool is_quiet(const struct party *party);

#endif
