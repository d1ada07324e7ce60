/* admin.h: making, trimming and deleting topics, and asking who is in a group. */
#pragma once

#include "connector/kafka/client.h"
#include "connector/kafka/position.h"

typedef struct {
    size_t partitions; /* Zero if there is no such topic. */
    size_t brokers;
} TopicSize;

/* The client is not a producer, whose question would make the broker create the topic. */
MUST_USE Status admin_find_topic(Client *client, const char *topic, TopicSize *out, Error *err);
/* The same, once news of a new topic has reached the brokers. */
MUST_USE Status admin_await_topic(Client *client, const char *topic, TopicSize *out, Error *err);
/* Accepts one that another has just made. `settings` ends in {0}. */
MUST_USE Status admin_create_topic(Client *client, const char *topic, size_t partitions,
                                   size_t replicas, const Setting *settings, Error *err);
/* All of a topic's settings, with their defaults. */
MUST_USE Status admin_read_settings(Client *client, const char *topic, Arena *arena,
                                    Properties *out, Error *err);
/* Removes the records before `next`. */
MUST_USE Status admin_trim(Client *client, const Partition *partition, Error *err);
/* These two accept what does not exist. */
MUST_USE Status admin_delete_topic(Client *client, const char *topic, Error *err);
MUST_USE Status admin_delete_group(Client *client, const char *group, Error *err);

typedef struct {
    const char *id, *client_id, *host;
} GroupMember;

typedef LIST(GroupMember) GroupMembers;

/* As the group's coordinator knows them at this moment. */
MUST_USE Status admin_list_members(Client *client, const char *group, Arena *arena,
                                   GroupMembers *out, Error *err);
