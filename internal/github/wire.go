package github

import (
	"time"
)

// The few fields that we read of GitHub's answers.

type repositoryJSON struct {
	FullName      string `json:"full_name"`
	DefaultBranch string `json:"default_branch"`
	Permissions   struct {
		Push *bool `json:"push"`
	} `json:"permissions"`
}

type userJSON struct {
	Login string `json:"login"`
	Type  string `json:"type"`
}

type labelJSON struct {
	Name string `json:"name"`
}

type branchJSON struct {
	Ref  string         `json:"ref"`
	SHA  string         `json:"sha"`
	Repo repositoryJSON `json:"repo"`
}

type pullJSON struct {
	Number    int         `json:"number"`
	URL       string      `json:"html_url"`
	Title     string      `json:"title"`
	Body      string      `json:"body"`
	State     string      `json:"state"`
	User      userJSON    `json:"user"`
	Head      branchJSON  `json:"head"`
	Base      branchJSON  `json:"base"`
	Draft     bool        `json:"draft"`
	Merged    bool        `json:"merged"`
	Mergeable *bool       `json:"mergeable"`
	Labels    []labelJSON `json:"labels"`
	Created   time.Time   `json:"created_at"`
	Updated   time.Time   `json:"updated_at"`
	Closed    time.Time   `json:"closed_at"`
	MergedAt  time.Time   `json:"merged_at"`
}

// A postJSON is an issue or a comment.
type postJSON struct {
	ID          int64     `json:"id"`
	Number      int       `json:"number"`
	URL         string    `json:"html_url"`
	Body        string    `json:"body"`
	User        userJSON  `json:"user"`
	State       string    `json:"state"`
	Association string    `json:"author_association"`
	Pull        *struct{} `json:"pull_request"`
	Updated     time.Time `json:"updated_at"`
}

type eventJSON struct {
	Event string    `json:"event"`
	Label labelJSON `json:"label"`
	Actor userJSON  `json:"actor"`
	At    time.Time `json:"created_at"`
}

type checkJSON struct {
	ID         int64     `json:"id"`
	Name       string    `json:"name"`
	URL        string    `json:"html_url"`
	Status     string    `json:"status"`
	Conclusion string    `json:"conclusion"`
	Started    time.Time `json:"started_at"`
	Suite      struct {
		ID int64 `json:"id"`
	} `json:"check_suite"`
}

type statusJSON struct {
	Context string    `json:"context"`
	State   string    `json:"state"`
	URL     string    `json:"target_url"`
	Created time.Time `json:"created_at"`
}
