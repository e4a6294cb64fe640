/* A batch of outgoing frames, written with one call. Large payloads stay in their regions. */
#include "transport.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

bool output_empty(const struct output *output)
{
    return output->count == 0;
}

bool output_has_room(const struct output *output)
{
    return output->frames < BATCH_FRAMES && output->bytes < BATCH_BYTES;
}

static void add_part(struct output *output, void *bytes, size_t length)
{
    output->bytes += length;
    if (output->count > output->first) {
        struct iovec *last = &output->parts[output->count - 1];
        if ((uint8_t *)last->iov_base + last->iov_len == bytes) {
            last->iov_len += length;
            return;
        }
    }
    output->parts[output->count++] = (struct iovec){bytes, length};
}

void output_bytes(struct output *output, const void *bytes, size_t length)
{
    add_part(output, memcpy(output->staging + output->staged, bytes, length), length);
    output->staged += length;
}

void output_frame(struct output *output, struct header header, const struct iovec *payload, int count)
{
    header.version = WIRE_VERSION;
    for (int i = 0; i < count; i++) {
        header.length += payload[i].iov_len;
    }
    output->frames++;
    output_bytes(output, &header, sizeof header);
    for (int i = 0; i < count; i++) {
        if (header.length <= COPY_MAX) {
            output_bytes(output, payload[i].iov_base, payload[i].iov_len);
        } else {
            add_part(output, payload[i].iov_base, payload[i].iov_len);
        }
    }
}

static void consume(struct output *output, size_t written)
{
    output->bytes -= written;
    while (written > 0) {
        struct iovec *part = &output->parts[output->first];
        size_t step = part->iov_len < written ? part->iov_len : written;
        part->iov_base = (uint8_t *)part->iov_base + step;
        part->iov_len -= step;
        output->first += part->iov_len == 0;
        written -= step;
    }
}

int output_write(struct output *output, int fd)
{
    if (output->bytes > 0) {
        struct iovec *parts = output->parts + output->first;
        struct msghdr message = {.msg_iov = parts, .msg_iovlen = output->count - output->first};
        ssize_t written = message.msg_iovlen == 1 ? send(fd, parts->iov_base, parts->iov_len, MSG_NOSIGNAL)
                                                  : sendmsg(fd, &message, MSG_NOSIGNAL);
        if (written < 0) {
            return errno == EINTR ? EAGAIN : errno;
        }
        consume(output, written);
        if (output->bytes > 0) {
            return EAGAIN;
        }
    }
    free(output->copy);
    output->copy = NULL;
    output->first = output->count = output->frames = 0;
    output->staged = 0;
    return 0;
}

/* Makes the unwritten rest independent of every region. Nothing is added to a batch that has been written in part. */
bool output_copy(struct output *output)
{
    if (output->bytes == 0 || output->copy) {
        return true;
    }
    output->copy = malloc(output->bytes);
    if (!output->copy) {
        return false;
    }
    uint8_t *end = output->copy;
    for (int i = output->first; i < output->count; i++) {
        end = mempcpy(end, output->parts[i].iov_base, output->parts[i].iov_len);
    }
    output->parts[0] = (struct iovec){output->copy, output->bytes};
    output->first = 0;
    output->count = 1;
    return true;
}
