/*
 * All that looks into the structs of libfabric's efa, where no call reaches. Their offsets vary between builds, so each
 * field is found by a value that it must hold, and nothing is written unless that value is there.
 */
#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "efa.h"

/* An operation (efa_rdm_ope) is in a list of its endpoint's. These say how many words lie before that link. */
#define WORDS_TO_NAME 8
#define MAX_WORDS_TO_START 128
/* Its further links, and its list of packets to be sent again, are among so many words from there on. */
#define WORDS_OF_LINKS 10
/* How much of a peer (efa_rdm_peer) holds its count and its packets, and how much of a packet is searched. */
#define PEER_WORDS 20
#define PACKET_WORDS 14
/* The same for an address vector (util_av) and one of its entries. */
#define VECTOR_WORDS 40
#define ENTRY_WORDS 12
/* A device may take so short a payload without looking at its key. */
#define MAX_INLINE_BYTES 256
#define WANTS_RECEIPT (1 << 6)
#define PEER_IN_BACKOFF (1 << 3)
#define TRIAL_TAG 0x7472696174616721ULL

struct copy {
    struct copy *next;
    char bytes[];
};

/* Like memcpy, but it returns false for memory that cannot be read. The kernel checks what is written to a pipe. */
static bool try_read(void *into, const void *from, size_t bytes)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static int ends[2] = {-1, -1};
    pthread_mutex_lock(&lock);
    ssize_t count = ends[0] >= 0 || pipe2(ends, O_CLOEXEC | O_NONBLOCK) == 0 ? write(ends[1], from, bytes) : -1;
    bool whole = count > 0 && read(ends[0], into, (size_t)count) == (ssize_t)bytes;
    pthread_mutex_unlock(&lock);
    return whole;
}

static bool may_be_pointer(const void *word)
{
    return (uintptr_t)word >= 1 << 16 && (uintptr_t)word % sizeof word == 0;
}

/* Whether two words begin a circular list that is not empty. libfabric's links have "next" first. */
static bool is_filled_list(void *const *head)
{
    void *first[2], *last[2];
    return head[0] != head && may_be_pointer(head[0]) && may_be_pointer(head[1]) &&
           try_read(first, head[0], sizeof first) && first[1] == head && try_read(last, head[1], sizeof last) &&
           last[0] == head;
}

static size_t words_in(void *allocation)
{
    return malloc_usable_size(allocation) / sizeof(void *);
}

static _Thread_local struct efa_domain *lock_seeker;

static int note_lock(pthread_mutex_t *mutex)
{
    struct efa_domain *domain = lock_seeker;
    if (domain && (uintptr_t)mutex - (uintptr_t)domain->base->domain < malloc_usable_size(domain->base->domain)) {
        domain->lock = mutex;
    }
    return pthread_mutex_lock(mutex);
}

/* Posts a receive to see which lock that takes, and matches it to see how an entry is laid out. */
static bool learn_from_trial(struct efa_domain *domain, struct rx_context *receives)
{
    static pthread_mutex_t redirection = PTHREAD_MUTEX_INITIALIZER;
    const void *library = domain->base->library->getinfo;
    void *original = NULL, *replaced;
    pthread_mutex_lock(&redirection);
    import_replace(library, "pthread_mutex_lock", note_lock, &original);
    lock_seeker = domain;
    ssize_t error = fi_trecv(&receives->endpoint, &domain->spare_byte, 1, NULL, FI_ADDR_UNSPEC, TRIAL_TAG, 0, domain);
    lock_seeker = NULL;
    if (original) {
        import_replace(library, "pthread_mutex_lock", original, &replaced);
    }
    pthread_mutex_unlock(&redirection);
    if (error || !domain->lock) {
        return false;
    }
    void **found;
    bool fits = false;
    efa_lock(domain);
    if (receives->owner->match_tagged(receives, &(struct rx_header){FI_ADDR_UNSPEC, 1, TRIAL_TAG}, (void **)&found) ==
        0) {
        domain->entry_prefix_bytes = found[0] == receives ? 0 : 2 * sizeof(void *);
        const struct rx_entry *entry = (const void *)((char *)found + domain->entry_prefix_bytes);
        fits = entry->context_of_receives == receives && entry->tag == TRIAL_TAG && entry->name == domain &&
               entry->segment_count == 1 && entry->segments == (void *)((void **)entry->descriptors - 2 * MAX_SEGMENTS);
        receives->owner->release(found);
    }
    efa_unlock(domain);
    return fits;
}

int internals_find_receives(struct efa_endpoint *endpoint)
{
    void **words = (void **)endpoint->base->endpoint;
    for (size_t i = 0, count = words_in(words); i < count && !endpoint->context_of_receives; i++) {
        struct fid id;
        if (may_be_pointer(words[i]) && try_read(&id, words[i], sizeof id) && id.fclass == FI_CLASS_SRX_CTX &&
            id.context == words[i]) {
            endpoint->context_of_receives = words[i];
        }
    }
    struct rx_context *receives = endpoint->context_of_receives;
    struct efa_domain *domain = endpoint->domain;
    bool known = receives && receives->owner->size == sizeof(struct rx_owner_calls) &&
                 receives->provider->size >= sizeof(struct rx_provider_calls);
    if (known && (domain->lock || learn_from_trial(domain, receives))) {
        return 0;
    }
    if (list_empty(&domain->endpoints)) {
        domain->lock = NULL;
    }
    return fail(-FI_EOPNOTSUPP, "the bridge cannot make this build of libfabric's efa safe, or has no free file "
                                "descriptor. Install a tested release, or add guards=off to the target");
}

/* An operation begins with its type, 1 or 2, and its endpoint. This tells whether a link is inside one. */
static bool is_in_operation(void **link, const void *endpoint)
{
    void *pair[2];
    for (void **word = link - WORDS_TO_NAME; word > link - MAX_WORDS_TO_START; word--) {
        if (!try_read(pair, word - 1, sizeof pair)) {
            return false;
        }
        if (pair[1] == endpoint) {
            return (uint32_t)(uintptr_t)pair[0] - 1 < 2;
        }
    }
    return false;
}

/* The word of an operation that holds its endpoint. */
static void **start_of(void **link, const void *endpoint)
{
    void **word = link - WORDS_TO_NAME;
    while (*word != endpoint) {
        word--;
    }
    return word;
}

static void **search_list(void **head, const void *name)
{
    for (void **link = head[1]; link != head; link = link[1]) {
        if (link[-WORDS_TO_NAME] == name) {
            return link;
        }
    }
    return NULL;
}

static bool lists_operations(void **head, const void *endpoint)
{
    return is_filled_list(head) && is_in_operation(head[0], endpoint);
}

/* The link of the operation with a name, or NULL. The place of its list is remembered. */
static void **find_operation(struct efa_endpoint *endpoint, const void *name, bool transmit)
{
    void **words = (void **)endpoint->base->endpoint;
    size_t *known = &endpoint->domain->operation_lists[transmit];
    if (*known) {
        return search_list(words + *known, name);
    }
    for (size_t i = 1, count = words_in(words); i + 1 < count; i++) {
        void **link = lists_operations(words + i, words) ? search_list(words + i, name) : NULL;
        if (link) {
            *known = i;
            return link;
        }
    }
    return NULL;
}

/* The peer follows the endpoint, in some releases after an index, and itself begins with the endpoint. */
static void **peer_of(void **start)
{
    for (int i = 1; i <= 2; i++) {
        void *words[PEER_WORDS];
        if (may_be_pointer(start[i]) && try_read(words, start[i], sizeof words) && words[0] == start[0]) {
            return start[i];
        }
    }
    return NULL;
}

/* A packet that is sent again reads its payload, and the key of the descriptor that follows that word. */
static void detach_packets(void **head, void **operation, void *const descriptors[], void *bytes, void *spare)
{
    void *words[PACKET_WORDS];
    for (void **packet = head[0]; packet != head && try_read(words, packet, sizeof words); packet = packet[0]) {
        bool is_ours = false;
        for (size_t i = 2; i + 2 < PACKET_WORDS; i++) {
            is_ours |= words[i] == operation[0] && words[i + 1] == operation - 1;
            for (size_t segment = 0; is_ours && segment < MAX_SEGMENTS; segment++) {
                if (descriptors[segment] && words[i + 2] == descriptors[segment]) {
                    packet[i + 1] = bytes;
                    packet[i + 2] = spare;
                }
            }
        }
    }
}

/* A packet has its endpoint right behind its one or two links. */
static bool lists_packets(void **head, const void *endpoint)
{
    void *first[PACKET_WORDS];
    return is_filled_list(head) && try_read(first, head[0], sizeof first) &&
           (first[2] == endpoint || first[4] == endpoint);
}

static void detach_listed_packets(void **words, size_t count, void **operation, void *const descriptors[], void *bytes,
                                  void *spare)
{
    for (size_t i = 0; i + 1 < count; i++) {
        if (lists_packets(words + i, operation[0])) {
            detach_packets(words + i, operation, descriptors, bytes, spare);
        }
    }
}

static void *stand_in_for(struct peer *peer, const struct iovec *segments, size_t count, size_t length)
{
    struct copy *copy = peer && length <= MAX_INLINE_BYTES ? malloc(sizeof *copy + length) : NULL;
    for (size_t i = 0, at = 0; copy && i < count; at += segments[i++].iov_len) {
        /* Device memory cannot be read. It needs no copy either, since only the device moves it. */
        if (segments[i].iov_len > 0 && !try_read(copy->bytes + at, segments[i].iov_base, segments[i].iov_len)) {
            free(copy);
            copy = NULL;
        }
    }
    if (!copy) {
        return spill_room().iov_base;
    }
    copy->next = peer->copies;
    peer->copies = copy;
    return copy->bytes;
}

/*
 * libfabric keeps an operation that has failed, and goes on with it if its peer returns. This takes the program's
 * memory and registrations out of one: late bytes then land in the spare room, and the device refuses what it would
 * send. It returns false if libfabric has no such operation.
 */
bool internals_detach(struct peer *peer, struct efa_endpoint *endpoint, void *name, void *start, bool transmit)
{
    void **link = find_operation(endpoint, name, transmit);
    if (!link) {
        return false;
    }
    if (!start) { /* It has no memory, and other fields would pass for its segments. */
        return true;
    }
    void **operation = start_of(link, endpoint->base->endpoint);
    void **word = operation + 1;
    /* The count of segments comes before them, and their descriptors after them. */
    while (word < link - WORDS_TO_NAME && !(word[0] == start && (uintptr_t)word[-1] - 1 < MAX_SEGMENTS)) {
        word++;
    }
    if (word == link - WORDS_TO_NAME) {
        return false;
    }
    size_t count = (size_t)word[-1], length = 0;
    struct iovec *segments = (struct iovec *)word;
    void **descriptors = (void **)(segments + MAX_SEGMENTS);
    void *old[MAX_SEGMENTS] = {0};
    for (size_t i = 0; i < count; i++) {
        length += segments[i].iov_len;
        old[i] = descriptors[i];
    }
    if (!transmit) { /* Its flags come before that count. A receipt would tell the sender that it was delivered. */
        *(uint16_t *)(word - 2) &= (uint16_t)~WANTS_RECEIPT;
    }
    void *bytes = stand_in_for(transmit ? peer : NULL, segments, count, length);
    void *spare = fi_mr_desc(endpoint->domain->spare);
    for (size_t i = 0; i < count; i++) { /* A packet that spans two segments would be copied, and so be sent. */
        segments[i] = (struct iovec){bytes, i == 0 ? length : 0};
        descriptors[i] = spare;
    }
    void **its_peer = transmit ? peer_of(operation) : NULL;
    if (its_peer) {
        detach_listed_packets(its_peer, PEER_WORDS, operation, old, bytes, spare);
        detach_listed_packets(link, WORDS_OF_LINKS, operation, old, bytes, spare);
    }
    return true;
}

void internals_free_copies(struct peer *peer)
{
    while (peer->copies) {
        struct copy *copy = peer->copies;
        peer->copies = copy->next;
        free(copy);
    }
}

/* It looks for libfabric's struct of a peer, through one of that peer's transmits. */
void internals_find_peer(struct peer *peer, void *name)
{
    void **link = peer->in_provider ? NULL : find_operation(peer->endpoint, name, true);
    if (link) {
        peer->in_provider = peer_of(start_of(link, peer->endpoint->base->endpoint));
    }
}

/* Whether the device has packets for a peer. Their entries would crash libfabric once that peer is removed. */
bool internals_has_packets(const struct peer *peer)
{
    void **words = peer->in_provider;
    for (size_t i = 1; i + 1 < PEER_WORDS; i++) {
        if (lists_packets(words + i, words[0])) {
            return true;
        }
    }
    return false;
}

/*
 * Where libfabric counts the messages to a peer, or NULL. The count follows the window of arrived messages, which is
 * the next id and a size, and then a pointer.
 */
uint32_t *internals_next_id(const struct peer *peer)
{
    void **words = peer->in_provider;
    for (size_t i = 3; words && i < PEER_WORDS; i++) {
        uint32_t window = (uint32_t)((uintptr_t)words[i - 2] >> 32);
        if (__builtin_popcount(window) == 1 && may_be_pointer(words[i - 1]) &&
            *(uint32_t *)(words + i) == peer->next_id) {
            return (uint32_t *)(words + i);
        }
    }
    return NULL;
}

/* Whether packets wait to be sent again, because the peer was not ready. Its flags follow that count. */
bool internals_backs_off(const struct peer *peer)
{
    const uint32_t *next_id = internals_next_id(peer);
    return next_id && (next_id[1] & PEER_IN_BACKOFF);
}

/* The start of an entry of an address vector (util_av_entry), behind its count of uses. It is in a table of uthash. */
struct vector_entry {
    void *table, *previous;
    char *next;
    void *previous_in_bucket, *next_in_bucket;
    struct efa_address *address;
    uint32_t address_bytes;
};

/* How far into the first entry that part lies, or -1 if this is no entry. */
static int entry_offset(void *first)
{
    void *words[ENTRY_WORDS];
    for (int i = may_be_pointer(first) && try_read(words, first, sizeof words) ? 0 : ENTRY_WORDS; i + 7 <= ENTRY_WORDS;
         i++) {
        struct vector_entry entry;
        memcpy(&entry, words + i, sizeof entry);
        if (!entry.previous && (void **)entry.address == (void **)first + i + 7 &&
            entry.address_bytes == sizeof(struct efa_address)) {
            return i * (int)sizeof(void *);
        }
    }
    return -1;
}

/* Makes each Q key in the endpoint's address vector wrong, or right again. */
void internals_toggle_addresses(struct efa_endpoint *endpoint)
{
    void **words = (void **)endpoint->base->addresses;
    for (size_t i = 0; i < VECTOR_WORDS; i++) {
        void *word;
        int offset = try_read(&word, words + i, sizeof word) ? entry_offset(word) : -1;
        if (offset >= 0) {
            for (char *each = word; each; each = ((struct vector_entry *)(each + offset))->next) {
                ((struct vector_entry *)(each + offset))->address->qkey ^= 1;
            }
            return;
        }
    }
}

/*
 * Release 2.1 frees a removed peer's operations without regard to the domain's lists: it leaves one in them, and takes
 * another out twice. There an operation has its peer's index behind its endpoint, and those links beside its own.
 */
void internals_unlink_operations(struct peer *peer)
{
    void **words = (void **)peer->endpoint->base->endpoint;
    for (size_t i = 1, count = words_in(words); i + 1 < count; i++) {
        void **head = words + i;
        if (!lists_operations(head, words)) {
            continue;
        }
        for (void **link = head[0]; link != head; link = link[0]) {
            if ((fi_addr_t)start_of(link, words)[1] == peer->index) {
                work_lists_remove(peer->endpoint->domain->base, link - 2);
                work_lists_remove(peer->endpoint->domain->base, link + 2);
            }
        }
    }
}
