# shellcheck shell=bash disable=SC2154
# Joins nodes into clusters, as containers or as processes. Sourced by bin/servers.
# Two files in $state say where a RabbitMQ node stands: NODE.joined, that it is a member, and
# NODE.wiped, that it has lost its disk since.

# first_running SERVER... prints the first of their nodes that runs, if any does.
first_running() {
  local server node
  for server; do
    for node in $(nodes "$server"); do
      if running "$node"; then echo "$node"; return; fi
    done
  done
}

# couchdb_request NODE METHOD PATH CURL_OPTION...
couchdb_request() {
  curl --silent --noproxy '*' --max-time 5 --user admin:secret --request "$2" "${@:4}" \
    "http://127.0.0.1:$(port_of "$1")/$3"
}

# retry WHAT COMMAND... runs the command until it succeeds, for up to a minute.
retry() {
  local deadline=$((SECONDS + 60)) output
  until output=$("${@:2}" 2>&1); do
    ((SECONDS < deadline)) || fail "could not $1: $output"
    sleep 0.2
  done
}

note_wipe() {
  [[ ! -f $state/$1.joined ]] || mv "$state/$1.joined" "$state/$1.wiped"
  # With no member left, the nodes form a new cluster.
  [[ $1 != rabbitmq? ]] || compgen -G "$state/rabbitmq?.joined" >/dev/null || rm -f "$state"/rabbitmq?.wiped
}

# Erlang that defines Await(Condition), and Coordinates(Peer, Node): whether Node is a member of the
# streams' coordinator, or "unstarted" before the first stream. Left alone, the coordinator would
# follow a change of the cluster only after up to 30 s.
# Failures(Results) leaves out the quorum queues without a majority, whose members cannot change.
# RabbitMQ can leave such a queue behind when a node fails during its deletion.
erlang_helpers='
  Await = fun(Condition) ->
    true = lists:any(fun(_) -> Condition() orelse timer:sleep(100) =/= ok end, lists:seq(1, 300))
  end,
  Coordinates = fun(Peer, Node) ->
    case ra:members({rabbit_stream_coordinator, Peer}) of
      {error, noproc} -> unstarted;
      {ok, Members, Leader} ->
        ra:cast_aux_command(Leader, maybe_resize_coordinator_cluster),
        lists:keymember(Node, 2, Members)
    end
  end,
  Failures = fun(Results) ->
    [Failed || {Name, {error, _, _}} = Failed <- Results,
               {ok, Queue} <- [rabbit_amqqueue:lookup(Name)],
               {Member, _} <- [amqqueue:get_pid(Queue)],
               length([Peer || Peer <- rabbit_nodes:list_running(),
                               {ok, _, _} <- [ra:members({Member, Peer}, 5000)]]) >= 2]
  end,'

# A Raft member must not come back without its log, so the others first forget a wiped node.
before_start() {
  [[ -f $state/$1.wiped ]] || return 0
  local peer
  for peer in $(nodes rabbitmq); do
    [[ $peer == "$1" ]] || running "$peer" ||
      fail "$1 was wiped, and can rejoin only while both other nodes run; start $peer first, or wipe rabbitmq"
  done
  retry "remove $1 from its cluster" rabbitmq_tool "$(first_running rabbitmq)" rabbitmqctl eval "$erlang_helpers
    Node = '$(erlang_name "$1")',
    [ok = rabbit_db_cluster:forget_member(Node, false) || lists:member(Node, rabbit_nodes:list_members())],
    [] = Failures(rabbit_quorum_queue:shrink_all(Node)),
    rabbit_stream_queue:delete_all_replicas(Node),
    Await(fun() -> Coordinates(node(), Node) =/= true end)."
}

join_cluster() {
  case $1 in
    rabbitmq?) join_rabbitmq "$1" ;;
    couchdb?) join_couchdb "$1" ;;
  esac
}

# The node has joined by its config as it booted. After a wipe it needs its replicas again. A stream
# ignores a new replica until it has deleted the old one, which it does some time after the boot.
join_rabbitmq() {
  if [[ -f $state/$1.wiped ]]; then
    retry "give $1 its replicas" rabbitmq_tool "$1" rabbitmqctl eval "$erlang_helpers"'
      [Peer, _] = rabbit_nodes:list_members() -- [node()],
      Await(fun() -> Coordinates(Peer, node()) =/= false end),
      [] = Failures(rabbit_quorum_queue:grow(node(), <<".*">>, <<".*">>, all)),
      HasReplica = fun(Stream) ->
        {resource, VHost, queue, Name} = amqqueue:get_name(Stream),
        {ok, Replicas} = rabbit_stream_coordinator:members(maps:get(name, amqqueue:get_type_state(Stream))),
        case maps:find(node(), Replicas) of
          {ok, {Pid, _}} -> is_pid(Pid);
          error -> rabbit_stream_queue:add_replica(VHost, Name, node()), false
        end
      end,
      [Await(fun() -> HasReplica(Stream) end) || Stream <- rabbit_amqqueue:list_by_type(rabbit_stream_queue)],
      Await(fun() -> rabbit_quorum_queue:list_with_local_promotable() == [] end).'
    rm "$state/$1.wiped"
  fi
  : >"$state/$1.joined"
}

# Tells the node of the others, which makes it connect to them at once, and waits until it has.
join_couchdb() {
  local peer name alive=0
  for peer in $(nodes couchdb); do
    name=$(erlang_name "$peer")
    retry "tell $1 of $peer" couchdb_create "$1" "_node/_local/_nodes/$name"
    # A paused node runs, but does not answer.
    if running "$peer" && couchdb_request "$peer" GET _up --fail --max-time 2 --output /dev/null; then
      retry "connect $1 to $peer" couchdb_is_connected "$1" "$name"
      alive=$((alive + 1))
    fi
  done
  ((alive < 3)) || couchdb_request "$1" GET _node/_local/_dbs/_users --fail --output /dev/null ||
    retry "create _users" couchdb_create "$1" _users
}

# Succeeds too if the document or database is there already.
couchdb_create() {
  local status
  status=$(couchdb_request "$1" PUT "$2" --data '{}' --output /dev/null --write-out '%{http_code}')
  echo "HTTP $status"
  [[ $status =~ 201|202|409|412 ]]
}

# The answer lists the connected nodes, and then the members.
couchdb_is_connected() { [[ $(couchdb_request "$1" GET _membership) == *"$2"*cluster_nodes*"$2"* ]]; }
