/* The greeting and the two HELLOs that turn a socket into a peer's connection. */
#include "transport.h"

static void send_hello(struct connection *connection, uint8_t status, uint64_t executed, struct hello hello)
{
    struct header header = {.type = HELLO, .status = status, .ack = executed};
    output_frame(&connection->output, header, &(struct iovec){&hello, sizeof hello}, 1);
    connection_write(connection);
}

void handshake_start(struct connection *connection)
{
    const struct peer *peer = connection->peer;
    connection->state = AWAITING_HELLO;
    output_bytes(&connection->output, wire_greeting, GREETING_SIZE);
    send_hello(connection, STATUS_OK, peer->executed, (struct hello){peer->adapter->gid, peer->gid});
}

void handshake_greeting(struct connection *connection, const uint8_t *greeting)
{
    if (!wire_greeting_valid(greeting)) {
        connection_close(connection);
        return;
    }
    connection->state = AWAITING_HELLO;
    if (greeting[GREETING_OFFER]) {
        output_bytes(&connection->output, &(uint8_t){0}, 1);
        connection_write(connection);
    }
}

static void establish(struct connection *connection, struct peer *peer)
{
    connection->state = OPEN;
    connection->peer = peer;
    peer->connection = connection;
    peer->met = true;
    peer->dial_at = 0;
    peer->sent = peer->answered;
    peer_wake(peer);
}

static void refuse(struct connection *connection, uint8_t status, const struct hello *hello)
{
    send_hello(connection, status, 0, (struct hello){hello->receiver, hello->sender});
    connection_close(connection);
}

static void as_acceptor(struct connection *connection, const struct hello *hello)
{
    struct adapter *adapter = adapter_with(&hello->receiver);
    if (!adapter) {
        refuse(connection, STATUS_NO_QUEUE_PAIR, hello);
        return;
    }
    int order = gid_compare(&adapter->gid, &hello->sender);
    struct peer *peer = order != 0 && gid_valid(&hello->sender) ? peer_for(adapter, &hello->sender) : NULL;
    if (!peer) {
        connection_close(connection);
        return;
    }
    if (peer->connection && peer->connection->state == AWAITING_HELLO && order < 0) {
        refuse(connection, STATUS_NOT_READY, hello);
        return;
    }
    if (peer->connection) {
        connection_close(peer->connection);
    }
    establish(connection, peer);
    send_hello(connection, STATUS_OK, peer->executed, (struct hello){peer->adapter->gid, peer->gid});
}

static void as_dialler(struct connection *connection, uint8_t status, const struct hello *hello)
{
    struct peer *peer = connection->peer;
    if (status == STATUS_NO_QUEUE_PAIR) {
        peer_fail(peer, status);
    } else if (status == STATUS_NOT_READY) {
        connection_broken(connection);
    } else if (status == STATUS_OK && gid_compare(&hello->sender, &peer->gid) == 0 &&
               gid_compare(&hello->receiver, &peer->adapter->gid) == 0) {
        establish(connection, peer);
    } else {
        connection_reject(connection);
    }
}

void handshake_hello(struct connection *connection, uint8_t status, const struct hello *hello)
{
    if (connection->peer) {
        as_dialler(connection, status, hello);
    } else {
        as_acceptor(connection, hello);
    }
}
