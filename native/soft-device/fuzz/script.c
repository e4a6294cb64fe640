/*
 * Reads an input as a script of what a peer sends and what the device's owner does meanwhile. A frame starts out
 * plausible, with live keys and the next number, and is then damaged: random bytes alone would never pass the HELLO.
 */
#include "stage.h"

#include <sys/socket.h>

#define PICK(array) (array)[take() % (sizeof(array) / sizeof *(array))]

enum { UNSENT_MAX = 4 * FRAGMENT_MAX, STEPS_MAX = 300 };

static const uint8_t *input, *input_end;
static uint8_t unsent[UNSENT_MAX];
static size_t unsent_length;
static uint64_t sequence;
static uint32_t receives;

static uint8_t take(void)
{
    return input < input_end ? *input++ : 0;
}

static uint32_t take_length(void)
{
    static const uint32_t edges[] = {0, 1, 8, 64, 255, 256, 257, 4096, MESSAGE_MAX, MESSAGE_MAX + 1, FRAGMENT_MAX};
    return PICK(edges);
}

/* In one call of eight, changes up to four bytes. */
static void damage(void *bytes, size_t length)
{
    for (int flips = take() - 223; flips > 0; flips -= 8) {
        size_t at = take() % length;
        ((uint8_t *)bytes)[at] ^= take();
    }
}

/* Without bytes, it adds zeros. */
static void add(const void *bytes, size_t length)
{
    if (length <= UNSENT_MAX - unsent_length) {
        if (bytes) {
            memcpy(unsent + unsent_length, bytes, length);
        } else {
            memset(unsent + unsent_length, 0, length);
        }
        unsent_length += length;
    }
}

static void deliver(size_t length)
{
    length = length < unsent_length ? length : unsent_length;
    size_t done = 0;
    for (ssize_t sent = 1; done < length && sent > 0; stage_poll()) {
        sent = send(stage.socket, unsent + done, length - done, MSG_NOSIGNAL);
        done += sent > 0 ? sent : 0;
    }
    unsent_length -= length;
    memmove(unsent, unsent + length, unsent_length);
}

static void add_hello(void)
{
    struct {
        struct header header;
        struct hello hello;
    } frame = {{.version = WIRE_VERSION, .type = HELLO, .length = HELLO_MIN}, {stage.gid, device.adapters->gid}};
    damage(&frame, sizeof frame);
    add(&frame, sizeof frame);
    sequence = stage.peer->executed;
    uint8_t resent = take() % 4;
    sequence -= resent <= sequence ? resent : 0;
}

/* Answers the device's dial, or dials it. */
static void greet(void)
{
    unsent_length = 0;
    if (!stage.dialled || take() % 4 == 3) {
        uint8_t greeting[GREETING_SIZE];
        memcpy(greeting, wire_greeting, sizeof greeting);
        damage(greeting, GREETING_OFFER + 2);
        stage_connect();
        add(greeting, sizeof greeting);
    }
    stage.dialled = false;
    add_hello();
}

static struct header request(enum frame_type type)
{
    struct header header = {.type = type, .sequence = ++sequence, .flags = take() % 4, .qkey = QKEY};
    header.destination_qp = stage.party.qp->qp_num;
    header.total = take_length();
    header.length = type == SEND || type == WRITE ? header.total : 0;
    const struct ibv_mr *region = &stage.keys[take() % ROLES];
    const uint64_t last = REGION_BYTES - header.total;
    const uint64_t offsets[] = {0, last, last + 1, -1, REGION_BYTES, -(uint64_t)header.total, UINT64_C(1) << 63};
    header.key = region->rkey;
    header.address = (uintptr_t)region->addr + PICK(offsets);
    return header;
}

static struct header answer(void)
{
    static const uint8_t statuses[] = {0, 0, 0, STATUS_NOT_READY, STATUS_NOT_READY, STATUS_BAD_REMOTE_KEY, UINT8_MAX};
    const struct peer *peer = stage.peer;
    const struct request *oldest = &peer->requests[(peer->answered + 1) % WINDOW];
    struct header header = {.sequence = peer->answered + 1, .ack = peer->answered, .status = PICK(statuses)};
    if (peer->answered == peer->sent) {
        header.type = ACK;
    } else if (header.status) {
        header.type = NAK;
    } else if (oldest->type == READ) {
        header.type = READ_DATA;
        header.length = oldest->length;
    } else {
        header.type = ACK;
        header.ack++;
    }
    /* Near misses, which damage to a random byte would seldom make. */
    uint8_t miss = take() % 32;
    header.ack += miss == 31;
    header.sequence += miss == 30;
    header.length += miss == 29;
    return header;
}

static void add_frame(struct header header)
{
    header.version = WIRE_VERSION;
    damage(&header, sizeof header);
    add(&header, sizeof header);
    add(NULL, header.length <= FRAGMENT_MAX ? header.length : 0);
}

static void add_burst(void)
{
    struct header header = request(READ + take() % 2);
    header.version = WIRE_VERSION;
    add(&header, sizeof header);
    for (int left = 2 * take(); left > 0; left--) {
        header.sequence = ++sequence;
        add(&header, sizeof header);
    }
}

static void post_work(void)
{
    struct operation operation = {.type = SEND + take() % 3, .data = take() % 2};
    operation.local = part(&stage.keys[LOCAL], 0, take() % 4 ? take_length() : REGION_BYTES);
    operation.data = operation.type == READ ? 0 : operation.data;
    stage_post(operation);
}

static void post_one_receive(void)
{
    uint32_t length = take_length();
    if (receives++ < DEPTH) {
        post_receive(&stage.party, 0, part(&stage.keys[LOCAL], REGION_BYTES - length, length));
    }
}

static void act(void)
{
    static const int64_t pauses[] = {100 * MICROSECOND, 30 * MILLISECOND, 200 * MILLISECOND, 11000 * MILLISECOND};
    switch (take() % 8) {
    case 0:
    case 1:
        stage_toggle(take() % 2 ? SHARED : LOCAL);
        break;
    case 2:
        stage_replace_queue_pair();
        break;
    case 3:
        stage_hang_up();
        break;
    case 4:
        add_burst();
        break;
    case 5:
        add(&(uint8_t){take()}, 1);
        break;
    default:
        stage_pass(PICK(pauses));
    }
}

static void step(uint8_t choice)
{
    if (!stage.peer->connection || stage.dialled ? choice % 4 > 0 : choice % 64 == 63) {
        greet();
    } else if (choice % 16 < 5) {
        choice % 16 % 4 == 0 ? post_work() : add_frame(answer());
    } else if (choice % 16 < 11) {
        add_frame(request(SEND + take() % 7 % 4));
    } else if (choice % 16 == 11) {
        post_one_receive();
    } else {
        choice % 16 == 12 ? post_work() : act();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    input = bytes;
    input_end = bytes + length;
    unsent_length = sequence = receives = 0;
    uint8_t mode = take();
    stage_begin((struct options){.reorder = mode & 1, .unsolicited = mode & 2, .rnr_retry = mode >> 5});
    for (int steps = 0; input < input_end && steps < STEPS_MAX; steps++) {
        step(take());
        uint8_t pace = take();
        deliver(pace % 8 == 7 ? take() : UNSENT_MAX);
        if (pace < 192) {
            stage_drain();
        }
        stage_poll();
    }
    stage_end();
    return 0;
}
