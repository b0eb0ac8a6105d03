package dialogue

import (
	"chatgpt-web2api/api/internal/contract"
	"chatgpt-web2api/internal/errcode"
)

// UnknownTool is the fault of a tool that only its API's own servers can run or describe.
func UnknownTool(param, kind string) error {
	return errcode.Invalid(param, "%s is a tool of type %.40q, which the site does not have; leave it out", param, kind)
}

// SetTools takes the request's own tools, those that its history adds, and the
// faults of those that are left out. An added tool replaces an earlier one of its name.
func (a *Ask) SetTools(own, added []contract.Tool, faults []error) {
	for _, fault := range faults {
		a.WarnLeftOut(fault)
	}
	a.Contract.Tools = own
	places := map[string]int{}
	for at, tool := range a.Contract.Tools {
		places[contract.FullName(tool.Namespace, tool.Name)] = at
	}
	for _, tool := range added {
		name := contract.FullName(tool.Namespace, tool.Name)
		if at, known := places[name]; known {
			a.Contract.Tools[at] = tool
		} else {
			places[name], a.Contract.Tools = len(a.Contract.Tools), append(a.Contract.Tools, tool)
		}
	}
}
