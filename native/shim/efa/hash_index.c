#include "hash_index.h"

#include <stdlib.h>

void hash_index_init(struct hash_index *index)
{
    *index = (struct hash_index){.buckets = &index->only_bucket, .bucket_count = 1};
    list_init(&index->only_bucket);
}

void hash_index_free(struct hash_index *index)
{
    if (index->buckets != &index->only_bucket) {
        free(index->buckets);
    }
}

void hash_index_grow(struct hash_index *index)
{
    struct hash_index grown = {.bucket_count = 2 * index->bucket_count};
    if (!(grown.buckets = malloc(grown.bucket_count * sizeof *grown.buckets))) {
        return;
    }
    for (size_t i = 0; i < grown.bucket_count; i++) {
        list_init(&grown.buckets[i]);
    }
    for (size_t i = 0; i < index->bucket_count; i++) {
        EACH(link, &index->buckets[i]) {
            list_remove(link);
            list_append(hash_index_bucket(&grown, OWNER(link, struct hash_entry, link)->key), link);
        }
    }
    hash_index_free(index);
    index->buckets = grown.buckets;
    index->bucket_count = grown.bucket_count;
}
