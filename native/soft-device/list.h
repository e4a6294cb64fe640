/* Intrusive circular lists. A node that is in no list points to itself, so removing it twice is harmless. */
#ifndef SOFT_LIST_H
#define SOFT_LIST_H

#include <stdbool.h>
#include <stddef.h>

struct list {
    struct list *previous, *next;
};

#define LIST_OF(name) \
    { \
        &(name), &(name) \
    }
#define OWNER(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* The body may remove `node`, but no other element. */
#define EACH(node, head) \
    for (struct list *node = (head)->next, *node##_after = node->next; node != (head); \
         node = node##_after, node##_after = node->next)

static inline void list_init(struct list *node)
{
    node->previous = node->next = node;
}

static inline bool list_empty(const struct list *head)
{
    return head->next == head;
}

static inline bool list_linked(const struct list *node)
{
    return node->next != node;
}

static inline void list_remove(struct list *node)
{
    node->previous->next = node->next;
    node->next->previous = node->previous;
    list_init(node);
}

static inline void list_insert_before(struct list *position, struct list *node)
{
    node->previous = position->previous;
    node->next = position;
    position->previous->next = node;
    position->previous = node;
}

static inline void list_append(struct list *head, struct list *node)
{
    list_insert_before(head, node);
}

#endif
