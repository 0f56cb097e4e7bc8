# The HTTP routes of the API. Node ids stay out of paths, as they may hold any printable text.
type: google.api.Service
config_version: 3
http:
  rules:
    - {selector: ringward.v1.CoordinatorService.ListRings, get: "/v1/rings"}
    - {selector: ringward.v1.CoordinatorService.GetRing, get: "/v1/rings/{ring}"}
    - {selector: ringward.v1.CoordinatorService.GetLayout, get: "/v1/rings/{ring}/layout"}
    - {selector: ringward.v1.CoordinatorService.Lookup, get: "/v1/rings/{ring}/lookup"}
    - {selector: ringward.v1.CoordinatorService.GetShuffleShard, get: "/v1/rings/{ring}/shuffle-shard"}
    - {selector: ringward.v1.CoordinatorService.WatchRing, get: "/v1/rings/{ring}/watch"}
    - {selector: ringward.v1.CoordinatorService.GetHistory, get: "/v1/rings/{ring}/history"}
    - {selector: ringward.v1.CoordinatorService.DiffRing, get: "/v1/rings/{ring}/diff"}
    - {selector: ringward.v1.CoordinatorService.ListMoves, get: "/v1/rings/{ring}/moves"}
    - {selector: ringward.v1.CoordinatorService.GetLoad, get: "/v1/rings/{ring}/load"}
    - {selector: ringward.v1.CoordinatorService.GetStatus, get: "/v1/status"}
    - {selector: ringward.v1.CoordinatorService.Backup, get: "/v1/backup"}
    - {selector: ringward.v1.CoordinatorService.GetSimulationOptions, get: "/v1/simulation-options"}

    - {selector: ringward.v1.CoordinatorService.LookupBatch, post: "/v1/rings/{ring}/lookup-batch", body: "*"}
    - {selector: ringward.v1.CoordinatorService.Simulate, post: "/v1/simulate", body: "*"}
    - {selector: ringward.v1.CoordinatorService.Restore, post: "/v1/restore", body: "*"}
    - {selector: ringward.v1.CoordinatorService.CreateRing, post: "/v1/rings/{ring}/create", body: "*"}
    - {selector: ringward.v1.CoordinatorService.UpdateRing, post: "/v1/rings/{ring}/update", body: "*"}
    - {selector: ringward.v1.CoordinatorService.ApplyRing, post: "/v1/rings/{ring}/apply", body: "*"}
    - {selector: ringward.v1.CoordinatorService.ConvertRing, post: "/v1/rings/{ring}/convert", body: "*"}
    - {selector: ringward.v1.CoordinatorService.RollbackRing, post: "/v1/rings/{ring}/rollback", body: "*"}
    - {selector: ringward.v1.CoordinatorService.RecoverRing, post: "/v1/rings/{ring}/recover", body: "*"}
    - {selector: ringward.v1.CoordinatorService.DeleteRing, post: "/v1/rings/{ring}/delete", body: "*"}
    - {selector: ringward.v1.CoordinatorService.AddNode, post: "/v1/rings/{ring}/nodes/add", body: "*"}
    - {selector: ringward.v1.CoordinatorService.UpdateNode, post: "/v1/rings/{ring}/nodes/update", body: "*"}
    - {selector: ringward.v1.CoordinatorService.ReplaceNode, post: "/v1/rings/{ring}/nodes/replace", body: "*"}
    - {selector: ringward.v1.CoordinatorService.RemoveNode, post: "/v1/rings/{ring}/nodes/remove", body: "*"}
    - {selector: ringward.v1.CoordinatorService.AddPin, post: "/v1/rings/{ring}/pins/add", body: "*"}
    - {selector: ringward.v1.CoordinatorService.RemovePin, post: "/v1/rings/{ring}/pins/remove", body: "*"}
    - {selector: ringward.v1.CoordinatorService.RegisterMember, post: "/v1/rings/{ring}/members/register", body: "*"}
    - {selector: ringward.v1.CoordinatorService.RenewLease, post: "/v1/rings/{ring}/members/renew", body: "*"}
    - {selector: ringward.v1.CoordinatorService.DeregisterMember, post: "/v1/rings/{ring}/members/deregister", body: "*"}
    - {selector: ringward.v1.CoordinatorService.ReportLoad, post: "/v1/rings/{ring}/members/report-load", body: "*"}
    - {selector: ringward.v1.CoordinatorService.ConfirmMoves, post: "/v1/rings/{ring}/moves/confirm", body: "*"}
    - {selector: ringward.v1.CoordinatorService.ClaimShards, post: "/v1/rings/{ring}/moves/claim", body: "*"}
