/* Completion counters. */
#include "internal.h"
#include "soft.h"

int64_t ofi4j_counter_open(int64_t handle, int32_t wait)
{
    struct domain *domain = POINTER(handle);
    struct fi_cntr_attr attributes = {
        .events = FI_CNTR_EVENTS_COMP,
        .wait_obj = wait == OFI4J_WAIT_NONE ? FI_WAIT_NONE : FI_WAIT_UNSPEC,
    };
    struct fid_cntr *counter;
    int error = fi_cntr_open(domain->domain, &attributes, &counter, NULL);
    return error ? fail_call(domain->library, error, "fi_cntr_open") : HANDLE(counter);
}

int64_t ofi4j_counter_read(int64_t counter, int32_t errors)
{
    soft_hint(OFI4J_SOFT_FOUND_NONE);
    return (int64_t)(errors ? fi_cntr_readerr(POINTER(counter)) : fi_cntr_read(POINTER(counter)));
}

int32_t ofi4j_counter_add(int64_t counter, int32_t errors, int64_t amount)
{
    return (errors ? fi_cntr_adderr : fi_cntr_add)(POINTER(counter), (uint64_t)amount);
}

int32_t ofi4j_counter_set(int64_t counter, int32_t errors, int64_t value)
{
    return (errors ? fi_cntr_seterr : fi_cntr_set)(POINTER(counter), (uint64_t)value);
}

int32_t ofi4j_counter_wait(int64_t counter, int64_t threshold, int32_t milliseconds)
{
    blocking_begin();
    int error = fi_cntr_wait(POINTER(counter), (uint64_t)threshold, milliseconds);
    blocking_end();
    return error;
}

int32_t ofi4j_counter_close(int64_t counter)
{
    return fi_close(&((struct fid_cntr *)POINTER(counter))->fid);
}
