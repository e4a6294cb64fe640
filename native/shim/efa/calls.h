/* What the rest of the shim calls of this folder, for a domain that has the option OFI4J_SERVES_PEERS. */
#ifndef OFI4J_SHIM_EFA_CALLS_H
#define OFI4J_SHIM_EFA_CALLS_H

struct fi_msg_tagged;

/* The domain whose queue this thread is reading. */
extern _Thread_local struct efa_domain *efa_polling;

int efa_domain_open(struct domain *domain);
void efa_domain_close(struct efa_domain *domain);

/* The endpoint is enabled. */
int efa_endpoint_open(struct endpoint *endpoint, size_t multi_receive_minimum);
/* Whether a sender still waits for the answer to a message that the program has been given. */
int32_t efa_owes(struct efa_endpoint *endpoint);
/* These two bracket libfabric's close. */
void efa_endpoint_prepare_close(struct efa_endpoint *endpoint);
void efa_endpoint_closed(struct efa_endpoint *endpoint);

int32_t efa_insert(struct efa_endpoint *endpoint, const void *address);
void efa_remove(struct efa_endpoint *endpoint, fi_addr_t index);

/* A receive, a peek or a discard. */
int32_t efa_receive(struct efa_endpoint *endpoint, int32_t kind, int32_t flags, int64_t token,
                    const struct fi_msg_tagged *wanted);
int32_t efa_cancel(struct efa_endpoint *endpoint, int64_t token);
int32_t efa_send(struct efa_endpoint *endpoint, struct context *context, const struct fi_msg_tagged *message,
                 bool tagged, uint64_t flags);
int32_t efa_probe(struct efa_endpoint *endpoint, int64_t token, fi_addr_t index);

/* For a write, read or atomic. After EFA_MAY_START, the result of libfabric's post goes through the second. */
#define EFA_MAY_START 1
int32_t efa_begin_access(struct efa_endpoint *endpoint, struct context *context, fi_addr_t index);
int32_t efa_settle_post(struct context *context, ssize_t error);

/* Completes the record of an entry with this context. It returns false for one that is not to be reported. */
bool efa_describe(struct efa_domain *domain, uintptr_t name, struct ofi4j_record *record);
/* Whether an error outside any operation is no news to the program. */
bool efa_is_routine(int error, int status);
/* Does what is due after a read that did not block. It returns whether there may be new records or entries. */
bool efa_after_read(struct queue *queue, bool is_empty);
/* Takes up to limit of the records that the bridge has made. */
int32_t efa_take_records(struct queue *queue, struct ofi4j_record *records, int32_t limit);

#endif
