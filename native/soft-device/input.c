/*
 * Cuts a connection's bytes into frames. A SEND or HELLO is gathered whole. The payload of a WRITE or READ_DATA is
 * streamed into its region, which is looked up anew for each piece, so that a close takes effect at once.
 */
#include "transport.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

static bool is_streamed(const struct input *input)
{
    return input->in_frame && (input->header.type == WRITE || input->header.type == READ_DATA);
}

/* Where the rest of the payload goes; nowhere if it is to be dropped. */
static int sink(struct connection *connection, struct iovec *parts)
{
    return connection->input.header.type == WRITE ? responder_sink(connection, parts)
                                                  : requester_sink(connection->peer, connection->input.taken, parts);
}

static bool begin_frame(struct connection *connection)
{
    const struct header *header = &connection->input.header;
    if (!wire_header_valid(header) || (header->type == HELLO) != (connection->state == AWAITING_HELLO)) {
        return false;
    }
    if (header->type == HELLO) {
        return true;
    }
    if (!requester_acknowledge(connection->peer, header->ack)) {
        return false;
    }
    switch (header->type) {
    case ACK:
        return true;
    case NAK:
    case READ_DATA:
        return requester_expects(connection->peer, header);
    default:
        return responder_begin(connection);
    }
}

static void finish_frame(struct connection *connection, const uint8_t *payload)
{
    const struct header *header = &connection->input.header;
    struct hello hello;
    connection->input.in_frame = false;
    switch (header->type) {
    case HELLO:
        memcpy(&hello, payload, sizeof hello);
        handshake_hello(connection, header->status, &hello);
        break;
    case ACK:
        break;
    case NAK:
        requester_answer(connection->peer, header->status);
        break;
    case READ_DATA:
        requester_answer(connection->peer, STATUS_OK);
        break;
    default:
        responder_finish(connection, payload);
    }
}

static const uint8_t *take(struct input *input, size_t length)
{
    if (input->end - input->start < length) {
        return NULL;
    }
    input->start += length;
    return input->bytes + input->start - length;
}

static bool stream_payload(struct connection *connection)
{
    struct input *input = &connection->input;
    size_t buffered = input->end - input->start, missing = input->header.length - input->taken;
    size_t length = buffered < missing ? buffered : missing;
    struct iovec parts[SEND_SEGMENTS_MAX];
    vector_fill(parts, sink(connection, parts), take(input, length), length);
    input->taken += length;
    return length == missing;
}

/* Handles the next greeting, header or payload. False if its bytes have not all arrived. */
static bool parse(struct connection *connection)
{
    struct input *input = &connection->input;
    const uint8_t *bytes = NULL;
    if (connection->state == AWAITING_GREETING) {
        if ((bytes = take(input, GREETING_SIZE))) {
            handshake_greeting(connection, bytes);
        }
        return bytes != NULL;
    }
    if (!input->in_frame) {
        if (!(bytes = take(input, sizeof input->header))) {
            return false;
        }
        memcpy(&input->header, bytes, sizeof input->header);
        input->in_frame = true;
        input->taken = 0;
        if (!begin_frame(connection)) {
            connection_reject(connection);
        }
        return true;
    }
    if (is_streamed(input) ? !stream_payload(connection) : !(bytes = take(input, input->header.length))) {
        return false;
    }
    finish_frame(connection, bytes);
    return true;
}

bool input_read(struct connection *connection)
{
    struct input *input = &connection->input;
    memmove(input->bytes, input->bytes + input->start, input->end - input->start);
    input->end -= input->start;
    input->start = 0;

    struct iovec parts[SEND_SEGMENTS_MAX + 1];
    int count = is_streamed(input) ? sink(connection, parts) : 0;
    size_t direct = count > 0 ? input->header.length - input->taken : 0;
    /* Another large fragment probably follows: reading only its header lets its payload go straight to its region. */
    size_t room = count > 0 && input->header.length == FRAGMENT_MAX ? sizeof input->header : INPUT_SIZE - input->end;
    parts[count] = (struct iovec){input->bytes + input->end, room};

    ssize_t length =
        count == 0 ? recv(connection->read_fd, parts->iov_base, room, 0) : readv(connection->read_fd, parts, count + 1);
    if (length <= 0) {
        if (length == 0 || (errno != EAGAIN && errno != EINTR)) {
            connection_broken(connection);
        }
        return false;
    }
    size_t placed = (size_t)length < direct ? (size_t)length : direct;
    input->taken += placed;
    input->end += length - placed;
    while (connection->state != CLOSED && parse(connection)) {
    }
    return connection->state != CLOSED && (size_t)length == direct + room;
}
