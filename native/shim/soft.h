/* What the shim tells the soft device. Each call does nothing unless that is loaded. */
#ifndef OFI4J_SHIM_SOFT_H
#define OFI4J_SHIM_SOFT_H

#include "../soft-device/ofi4j_soft.h"
#include "internal.h"

/* On libfabric's direct data path, this lets the calling thread do the device's work. */
void soft_hint(enum ofi4j_soft_hint hint);

/* Lets the device see how far libfabric has read a new queue of EFA. */
void soft_follow_reader(struct fid_cq *queue);

static inline void soft_hint_for(const struct domain *domain, enum ofi4j_soft_hint hint)
{
    if (is_efa(domain->kind)) {
        soft_hint(hint);
    }
}

#endif
