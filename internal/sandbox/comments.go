package sandbox

import (
	"net/http"
	"slices"
)

func (c *call) createComment() {
	if c.in.Body == nil {
		c.invalid("the body is missing")
		return
	}
	c.comments++
	comment := Comment{c.comments, Bot, *c.in.Body, c.clock.Now()}
	c.issue.Comments = append(c.issue.Comments, comment)
	c.send(http.StatusCreated, "created-comment", view{Comments: []Comment{comment}})
}

func (c *call) editComment() {
	for _, issue := range c.issues {
		if i := slices.IndexFunc(issue.Comments, func(comment Comment) bool { return comment.ID == number(c.r, "id", 0) }); i >= 0 && c.in.Body != nil {
			issue.Comments = slices.Clone(issue.Comments) // People hold copies.
			issue.Comments[i].Body = *c.in.Body
			c.send(http.StatusOK, "created-comment", view{Comments: issue.Comments[i:]})
			return
		}
	}
	refuse(c.w, http.StatusNotFound, "Not Found")
}

func (c *call) deleteComment() {
	isMeant := func(comment Comment) bool { return comment.ID == number(c.r, "id", 0) }
	for _, issue := range c.issues {
		if c.r.PathValue("kind") == "comments" && slices.ContainsFunc(issue.Comments, isMeant) {
			issue.Comments = slices.DeleteFunc(slices.Clone(issue.Comments), isMeant)
			c.w.WriteHeader(http.StatusNoContent)
			return
		}
	}
	refuse(c.w, http.StatusNotFound, "Not Found")
}
