/*
 * The efa of libfabric 2.1 keeps unfinished work in four lists of the domain, and does not take an endpoint's work out
 * of them when it closes (efa_rdm_ep_close). The next poll would follow pointers into freed memory. No call reaches the
 * lists, so this finds them in the domain's struct. It relies on no offset, since those vary between builds.
 */
#include <malloc.h>

#include "internal.h"

#define LISTS 4
/* An operation (efa_rdm_ope) and a peer (efa_rdm_peer) each point to their endpoint, this near before their links. */
#define MAX_DISTANCE_WORDS 256

struct link {
    struct link *next, *previous;
};

struct work_lists {
    struct link heads[LISTS];
};

static _Thread_local struct {
    struct domain *domain;
    const struct fid_ep *endpoint;
} closing;

static bool are_empty_lists(const struct work_lists *lists)
{
    for (const struct link *head = lists->heads; head < lists->heads + LISTS; head++) {
        if (head->next != head || head->previous != head) {
            return false;
        }
    }
    return true;
}

/* The fid is the start of the allocation, and the lists are the only four in a row. */
int work_lists_find(struct domain *domain)
{
    char *start = (char *)domain->domain;
    size_t size = malloc_usable_size(start);
    for (size_t at = 0; at + sizeof(struct work_lists) <= size; at += sizeof(void *)) {
        if (are_empty_lists((struct work_lists *)(start + at))) {
            domain->work_lists = (struct work_lists *)(start + at);
            return 0;
        }
    }
    return fail(-FI_EOPNOTSUPP, "this build of libfabric 2.1 cannot close an endpoint safely: install 2.3.1 or later");
}

/* The endpoint of the struct that holds a link: the nearest word before it that names one of the domain's. */
static const void *owner_of(const struct link *link)
{
    const void *const *word = (const void *const *)link;
    for (int distance = 1; distance <= MAX_DISTANCE_WORDS; distance++) {
        for (const struct endpoint *open = closing.domain->endpoints; open; open = open->next) {
            if (word[-distance] == open->endpoint) {
                return open->endpoint;
            }
        }
    }
    return NULL;
}

/* The close has polled for the last time when it destroys the queue pair, and has not yet freed its operations. */
void work_lists_unlink(void)
{
    for (int i = 0; closing.domain && i < LISTS; i++) {
        struct link *head = &closing.domain->work_lists->heads[i];
        struct link *kept = head;
        for (struct link *link = head->next, *next; link != head; link = next) {
            next = link->next;
            if (owner_of(link) == closing.endpoint) {
                *link = (struct link){link, link}; /* libfabric's own removal then changes nothing. */
            } else {
                link->previous = kept;
                kept = kept->next = link;
            }
        }
        kept->next = head;
        head->previous = kept;
    }
}

int work_lists_close_endpoint(struct domain *domain, struct fid_ep *endpoint)
{
    closing.domain = domain;
    closing.endpoint = endpoint;
    int error = fi_close(&endpoint->fid);
    closing.domain = NULL;
    return error;
}

void work_lists_remove(struct domain *domain, void *removed)
{
    struct link *link = removed;
    for (struct link *head = domain->work_lists->heads; head < domain->work_lists->heads + LISTS; head++) {
        /* Only the links forward are sure to be right, since a failure can take an operation out twice. */
        struct link *last = head;
        for (struct link *each = head->next; each != head && each != last; each = each->next) {
            if (each != link) {
                last->next = each;
                each->previous = last;
                last = each;
            }
        }
        last->next = head;
        head->previous = last;
    }
    link->next = link->previous = link;
}
