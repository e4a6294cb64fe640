/* What lies between the verbs objects and the sockets: work requests, peers and connections. The lock is held. */
#ifndef SOFT_TRANSPORT_H
#define SOFT_TRANSPORT_H

#include "device.h"

enum {
    /* These two are for each adapter. */
    PEERS_MAX = 4096,
    CONNECTIONS_MAX = 2 * PEERS_MAX,
    /* Accepted connections that have not said who they are. */
    STRANGERS_MAX = 1024,
    BATCH_FRAMES = 64,
    BATCH_BYTES = 256 * 1024,
    /* A payload up to this size is copied behind its header, which is cheaper than a vector element of its own. */
    COPY_MAX = 256,
    INPUT_SIZE = 64 * 1024,
};

/* A send, write or read. Its entry's link holds it in a batch, a flow's ready list, or a list of RNR retries. */
struct work {
    struct entry entry;
    struct list in_flow;
    struct flow *flow;
    uint64_t serial, address, length;
    int64_t ready_at;
    enum frame_type type;
    bool has_data, is_inline, addressed;
    uint8_t retries;
    uint16_t handle, destination_qp;
    uint32_t qkey, data, key;
    uint32_t fragments, started, unanswered;
    uint16_t *order; /* the fragments' shuffled order, or NULL for the natural one */
    int segment_count;
    struct ibv_sge segments[SEND_SEGMENTS_MAX];
    uint8_t inline_bytes[INLINE_MAX];
};

/* One queue pair's work towards one peer. A stalled peer therefore delays no work for another. */
struct flow {
    struct list in_queue_pair, in_peer, in_turns;
    struct queue_pair *queue_pair;
    struct peer *peer;
    struct list works, ready;
};

/* An unanswered request. It outlives its work request if the queue pair closes. */
struct request {
    struct work *work;
    uint32_t length;
    uint16_t fragment;
    uint8_t type; /* as last sent, so VOID if it had to stand in */
};

/* What one adapter knows of another, which may be of this process. */
struct peer {
    struct list in_device, in_busy;
    struct adapter *adapter;
    struct gid gid;
    struct list handles, flows, turns;
    struct connection *connection;
    bool met; /* a HELLO of its was accepted */
    int64_t dial_at, waiting_since, used_at;
    /* As requester: answered <= sent <= issued. `sent` goes back to `answered` on each new connection. */
    uint64_t answered, sent, issued;
    struct request *requests; /* WINDOW of them; NULL from when it has become idle until peer_for() */
    /* As responder. */
    uint64_t executed;
    uint8_t outcomes[WINDOW];
};

/* Frames that are started but not yet written. */
struct output {
    struct iovec parts[BATCH_FRAMES * (1 + SEND_SEGMENTS_MAX)];
    int first, count, frames;
    size_t staged, bytes;
    uint8_t *copy;
    uint8_t staging[BATCH_FRAMES * (sizeof(struct header) + COPY_MAX)];
};

struct input {
    bool in_frame;
    struct header header;
    uint32_t taken; /* of the payload */
    uint8_t status; /* of the request so far */
    bool duplicate;
    size_t start, end;
    uint8_t bytes[INPUT_SIZE];
};

/* The responder's state on one connection. */
struct answers {
    uint64_t arrived, reported;
    uint64_t unreported_bytes;
    int64_t owed_since;
    uint32_t first, count;
    struct header queue[WINDOW]; /* failed requests, with their status, and reads */
};

enum connection_state { CONNECTING, AWAITING_GREETING, AWAITING_HELLO, OPEN, CLOSED };

struct connection {
    struct list link;
    int read_fd, write_fd; /* they differ for the loop to the device's own GID */
    enum connection_state state;
    bool blocked;      /* waiting for room to write */
    struct peer *peer; /* NULL until an accepted connection's HELLO */
    int64_t opened_at;
    struct answers answers;
    struct output output;
    struct input input;
};

/* work.c */
bool work_prepare(struct work *work);
void work_submit(struct work *work);
struct work *work_next(struct peer *peer);
bool work_is_ready(const struct peer *peer);
uint16_t work_start_fragment(struct work *work);
void work_fail(struct work *work, uint8_t status);
void work_answered(struct work *work, uint8_t status);
void work_retry_timers(void);
void flow_hold_timer(struct flow *flow);
void flow_fail(struct flow *flow, uint8_t status);
void flow_destroy(struct flow *flow);

/* peer.c */
struct peer *peer_for(struct adapter *adapter, const struct gid *gid); /* NULL if there is no room */
struct handle *peer_handle(const struct peer *peer, const struct domain *domain);
void peer_wake(struct peer *peer);
void peer_fail(struct peer *peer, uint8_t status);
void peer_give_up(struct peer *peer);
void peers_wake_all(void);
bool peers_busy(void);
void peers_transmit(bool force_acks);
void peers_timers(void);

/* requester.c */
bool requester_emit(struct connection *connection);
bool requester_acknowledge(struct peer *peer, uint64_t ack);
bool requester_expects(const struct peer *peer, const struct header *answer);
int requester_sink(struct peer *peer, uint32_t taken, struct iovec *parts);
void requester_answer(struct peer *peer, uint8_t status);
void requester_forget(struct peer *peer, const struct queue_pair *queue_pair);
void requester_abandon(struct peer *peer);
uint64_t requester_total(void);

/* responder.c */
bool responder_begin(struct connection *connection);
int responder_sink(struct connection *connection, struct iovec *parts);
void responder_finish(struct connection *connection, const uint8_t *message);
bool responder_emit(struct connection *connection);
bool responder_owes_ack(const struct connection *connection);
bool responder_ack_due(const struct connection *connection);
uint64_t responder_take_ack(struct connection *connection);

/* connection.c */
int connections_start(void); /* 0, or an errno, as the next */
int connections_listen(int adapter, uint32_t host, uint16_t *port);
int connections_fd(void);
void connections_poll(void);
void connections_timers(void);
void connections_copy_output(void);
bool connections_writing(void);
void connection_accept(int fd); /* owns the socket */
void connection_dial(struct peer *peer);
bool connection_write(struct connection *connection); /* true if the output is now empty */
void connection_close(struct connection *connection);
void connection_broken(struct connection *connection);
void connection_reject(struct connection *connection);

/* handshake.c */
void handshake_start(struct connection *connection);
void handshake_greeting(struct connection *connection, const uint8_t *greeting);
void handshake_hello(struct connection *connection, uint8_t status, const struct hello *hello);

/* input.c */
bool input_read(struct connection *connection); /* true if more may be waiting */

/* output.c */
bool output_empty(const struct output *output);
bool output_has_room(const struct output *output);
void output_bytes(struct output *output, const void *bytes, size_t length);
void output_frame(struct output *output, struct header header, const struct iovec *payload, int count);
int output_write(struct output *output, int fd); /* 0 when all is written, or an errno */
bool output_copy(struct output *output);

#endif
