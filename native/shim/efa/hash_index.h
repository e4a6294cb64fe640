/*
 * Finds elements by a key of 64 bits. Several may have one key, and they keep their order. Elements bring their own
 * links, so adding one cannot fail: without memory for more buckets, the chains just get longer.
 */
#ifndef OFI4J_SHIM_HASH_INDEX_H
#define OFI4J_SHIM_HASH_INDEX_H

#include "../internal.h"

struct hash_entry {
    struct list link;
    uint64_t key;
};

/* It must not move. */
struct hash_index {
    struct list *buckets;
    size_t bucket_count, entry_count;
    struct list only_bucket;
};

void hash_index_init(struct hash_index *index);
void hash_index_free(struct hash_index *index);
void hash_index_grow(struct hash_index *index);

/* The links of all entries with this key, oldest first, among some with other keys. */
static inline struct list *hash_index_bucket(const struct hash_index *index, uint64_t key)
{
    uint64_t mixed = (key ^ key >> 32) * 0x9e3779b97f4a7c15ULL;
    return &index->buckets[(mixed >> 32) * index->bucket_count >> 32];
}

static inline void hash_index_add(struct hash_index *index, struct hash_entry *entry, uint64_t key)
{
    if (2 * index->entry_count++ > index->bucket_count) {
        hash_index_grow(index);
    }
    entry->key = key;
    list_append(hash_index_bucket(index, key), &entry->link);
}

/* It does nothing to an entry that is in no index. */
static inline void hash_index_remove(struct hash_index *index, struct hash_entry *entry)
{
    if (list_linked(&entry->link)) {
        index->entry_count--;
        list_remove(&entry->link);
    }
}

#endif
