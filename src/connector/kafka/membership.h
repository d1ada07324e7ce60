/* membership.h: being a member of a consumer group, only to be dealt the partitions of one topic.
 *
 * Nothing is fetched. Rebalances are cooperative, so a member keeps what need not move, and a
 * partition goes to another only after its holder has let it go or has been put out of the group.
 */
#pragma once

#include "connector/kafka/client.h"

typedef struct {
    const char *group, *topic;
    const char *client_id; /* Anyone can ask the coordinator for those of all members. */
    int64_t session_timeout_ms;
    /* Both are called from membership_serve and membership_leave. The group waits for `on_loss`. */
    void (*on_gain)(void *context, IndexList partitions, const char *member_id);
    void (*on_loss)(void *context, IndexList partitions);
    void *context;
} MembershipSpec;

typedef struct {
    MembershipSpec spec;
    Client client;
    rd_kafka_queue_t *queue;
    bool was_dealt; /* Some rebalance has run to its end. */
} Membership;

/* Starts to join. Whether or not it fails, the caller leaves. */
MUST_USE Status membership_join(Membership *membership, MembershipSpec spec,
                                const ClientConfig *config, const ConnectorContext *context,
                                Error *err);
/* Waits up to `wait_ms` for news. It fails only for what will not pass. */
MUST_USE Status membership_serve(Membership *membership, int wait_ms, Error *err);
/* Tells the group, so that it need not wait for the session to time out. Accepts a zeroed one. */
void membership_leave(Membership *membership);

/* On any thread: the member's id and the generation that it last joined. The caller destroys it. */
rd_kafka_consumer_group_metadata_t *membership_credentials(const Membership *membership);
