/*
 * efadv_query_qp_wqs and efadv_query_cq, with the layouts of struct efadv_wq_attr and struct efadv_cq_attr. They have
 * names of our own, since the efadv.h that builds this device may or may not be recent enough to declare them.
 */
#ifndef SOFT_RING_QUERIES_H
#define SOFT_RING_QUERIES_H

#include <infiniband/verbs.h>

struct work_ring_attributes {
    uint64_t comp_mask;
    uint8_t *entries;
    uint32_t entry_bytes, count;
    void *doorbell;
    uint32_t max_batch;
};

int query_work_rings(struct ibv_qp *qp, void *sends, void *receives, uint32_t size) __asm__("efadv_query_qp_wqs");

struct completion_ring_attributes {
    uint64_t comp_mask;
    uint8_t *entries;
    uint32_t entry_bytes, count;
    void *doorbell; /* added later */
};

int query_completion_ring(struct ibv_cq *cq, void *attributes, uint32_t size) __asm__("efadv_query_cq");

#endif
