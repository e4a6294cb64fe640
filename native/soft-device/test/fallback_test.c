/* fallback_test LIBFABRIC: verbs that the device does not define reach the real rdma-core, and fail without a crash. */
#include "fixture.h"

#include <dlfcn.h>
#include <stdio.h>

enum { SKIPPED = 77 };

#define REAL(name) ((__typeof__(name) *)real(#name))

static void *libfabric;
static struct party a;

static void *real(const char *name)
{
    CHECK(!dlsym(RTLD_DEFAULT, name));
    void *verb = dlsym(libfabric, name);
    CHECK(verb);
    return verb;
}

static void an_unknown_verb_is_not_supported(void)
{
    a = party_open((struct options){0});
    EQUAL(REAL(ibv_resize_cq)(ibv_cq_ex_to_cq(a.cq), 1), EOPNOTSUPP);
    EQUAL(REAL(ibv_query_ece)(a.qp, &(struct ibv_ece){0}), EOPNOTSUPP);
    errno = 0;
    CHECK(!REAL(ibv_import_pd)(a.pd->context, 1) && errno == EOPNOTSUPP);
    errno = 0;
    CHECK(!REAL(efadv_create_driver_qp)(a.pd, &(struct ibv_qp_init_attr){0}, 0) && errno == EOPNOTSUPP);
}

static void the_older_forms_of_post_and_poll_are_not_supported(void)
{
    a = party_open((struct options){0});
    struct ibv_send_wr request = {0}, *bad = NULL;
    CHECK(ibv_post_send(a.qp, &request, &bad) == EOPNOTSUPP && bad == &request);
    EQUAL(ibv_poll_cq(ibv_cq_ex_to_cq(a.cq), 1, &(struct ibv_wc){0}), -EOPNOTSUPP);
}

int main(int count, char **arguments)
{
    libfabric = count == 2 ? dlopen(arguments[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    if (!libfabric || !dlsym(libfabric, "efadv_create_driver_qp")) {
        puts("no libfabric with the EFA provider was found");
        return getenv("CI") && strcmp(getenv("CI"), "true") == 0 ? 1 : SKIPPED;
    }
    return RUN(an_unknown_verb_is_not_supported) | RUN(the_older_forms_of_post_and_poll_are_not_supported);
}
