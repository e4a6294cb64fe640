/*
 * Verbs that libfabric imports and this device lacks. Left undefined, they would bind to the real libibverbs, and have
 * only fallback.c between them and our objects. No header is included, since some exist only in certain releases of
 * rdma-core; the arguments are ignored, so they are not declared either.
 */
#include <errno.h>
#include <stddef.h>
#include <stdint.h>

#define NO_OBJECT(name) \
    void *name(void) \
    { \
        errno = EOPNOTSUPP; \
        return NULL; \
    }

#define NO_OPERATION(name, result) \
    int name(void) \
    { \
        return result; \
    }

/* For libfabric's verbs provider, which leaves an EFA device alone. */
NO_OBJECT(ibv_create_cq)
NO_OBJECT(ibv_create_qp)
NO_OBJECT(ibv_create_srq)
NO_OPERATION(ibv_destroy_srq, EOPNOTSUPP)
NO_OPERATION(ibv_query_qp, EOPNOTSUPP)

/* The device has no asynchronous events. */
int ibv_get_async_event(void)
{
    errno = EOPNOTSUPP;
    return -1;
}

void ibv_ack_async_event(void)
{
}

const char *ibv_event_type_str(void)
{
    return "unknown";
}

/* Hardware counters, which releases after 2.6.0 take if the device has them. */
NO_OBJECT(efadv_create_comp_cntr)
NO_OBJECT(ibv_create_comp_cntr)
NO_OPERATION(ibv_destroy_comp_cntr, EOPNOTSUPP)
NO_OPERATION(ibv_query_comp_cntr_caps, EOPNOTSUPP)
NO_OPERATION(_ibv_query_comp_cntr_caps, EOPNOTSUPP)
NO_OPERATION(ibv_inc_comp_cntr, EOPNOTSUPP)
NO_OPERATION(ibv_inc_err_comp_cntr, EOPNOTSUPP)
NO_OPERATION(ibv_read_comp_cntr, EOPNOTSUPP)
NO_OPERATION(ibv_read_err_comp_cntr, EOPNOTSUPP)
NO_OPERATION(ibv_set_comp_cntr, EOPNOTSUPP)
NO_OPERATION(ibv_set_err_comp_cntr, EOPNOTSUPP)
NO_OPERATION(ibv_qp_attach_comp_cntr, EOPNOTSUPP)

/* For work requests with more inline data than this device takes. */
NO_OPERATION(efadv_get_max_sq_depth, -EOPNOTSUPP)
NO_OPERATION(efadv_get_max_rq_depth, -EOPNOTSUPP)

static void ignore_hints(void)
{
}

/* Processing hints tune an adapter's packet engine. The provider sets them without asking, so they are accepted. */
const void *efadv_qp_from_ibv_qp_ex(void)
{
    static const struct {
        uint64_t comp_mask;
        void (*wr_set_processing_hints)(void);
    } efadv_qp = {.wr_set_processing_hints = ignore_hints};
    return &efadv_qp;
}
