/* The layouts against docs/wire-vectors.txt, which the Java device's tests read too. */
#include "fixture.h"

#include <arpa/inet.h>
#include <stdio.h>

static char line[1024];

static const char *field(const char *name)
{
    char pattern[32];
    snprintf(pattern, sizeof pattern, " %s=", name);
    const char *found = strstr(line, pattern);
    return found ? found + strlen(pattern) : "0";
}

static uint64_t number(const char *name)
{
    return strtoull(field(name), NULL, 10);
}

static void hex(const char *name, void *bytes, size_t length)
{
    EQUAL(strspn(field(name), "0123456789abcdef"), 2 * length);
    for (size_t i = 0; i < length; i++) {
        EQUAL(sscanf(field(name) + 2 * i, "%2hhx", (uint8_t *)bytes + i), 1);
    }
}

static void check_gid(void)
{
    char host[16];
    uint8_t incarnation[8];
    struct gid expected;
    EQUAL(sscanf(field("host"), "%15s", host), 1);
    hex("incarnation", incarnation, sizeof incarnation);
    hex("bytes", &expected, sizeof expected);
    struct gid made = gid_make(ntohl(inet_addr(host)), number("port"), incarnation);
    EQUAL(gid_compare(&made, &expected), 0);
    EQUAL(gid_host(&expected), ntohl(inet_addr(host)));
    EQUAL(gid_port(&expected), number("port"));
    CHECK(gid_valid(&expected));
}

static void check_header(void)
{
#define FIELD(name) .name = number(#name)
    struct header expected, made = {
                                .version = WIRE_VERSION,
                                FIELD(type),
                                FIELD(flags),
                                FIELD(status),
                                FIELD(length),
                                FIELD(sequence),
                                FIELD(ack),
                                FIELD(source_qp),
                                FIELD(destination_qp),
                                FIELD(qkey),
                                FIELD(data),
                                FIELD(key),
                                FIELD(address),
                                FIELD(total),
                            };
    hex("bytes", &expected, sizeof expected);
    EQUAL(memcmp(&made, &expected, sizeof made), 0);
    CHECK(wire_header_valid(&expected));
}

static void check_bad(void)
{
    struct header header;
    hex("bytes", &header, sizeof header);
    CHECK(!wire_header_valid(&header));
}

int main(void)
{
    FILE *vectors = fopen("docs/wire-vectors.txt", "r");
    CHECK(vectors);
    int gids = 0, headers = 0, bad = 0;
    while (fgets(line, sizeof line, vectors)) {
        fputs(line, stdout);
        if (strncmp(line, "gid ", 4) == 0) {
            check_gid();
            gids++;
        } else if (strncmp(line, "header ", 7) == 0) {
            check_header();
            headers++;
        } else if (strncmp(line, "bad ", 4) == 0) {
            check_bad();
            bad++;
        } else {
            CHECK(line[0] == '#' || line[0] == '\n');
        }
    }
    CHECK(gids > 0 && headers > 0 && bad > 0);
    return fclose(vectors);
}
